"""The stages for embeddings that are not trained here."""

from unrolled.declaration import WORDS_SCREENED, Feature, StageKind
from unrolled.settings.study import Study

FEATURE = Feature(
    name="embeddings",
    summary="Embeddings that are not trained here.",
    sections=Study,
    stages=[
        StageKind(
            name="skip_pretraining",
            summary="Stand for no pretraining, as a folder like any other embedding's.",
            function="embeddings.reuse:describe_random",
            output="results/{study}/embeddings/random",
            arguments=lambda at: {},
        ),
        StageKind(
            name="reuse",
            summary="Take a finished embedding, or a task's model, from elsewhere.",
            function="embeddings.reuse:reuse_embedding",
            version=2,
            corrected=WORDS_SCREENED,
            affects=lambda at: at.item.path.is_dir(),  # a published file holds nobody's text
            section="pretrained",
            inputs={"path": "{item.path}"},
            output="results/{study}/embeddings/{name}",
        ),
    ],
)
