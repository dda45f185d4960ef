title: SemCor 3.0, Brown corpus texts tagged with WordNet senses
terms: Princeton's permissive licence, in LICENSE. The address is a third party's copy.
citation: Miller et al. 1993
layout: {train: "*/tagfiles/*"}
archive:
  url: https://github.com/marcverhagen/semcor/archive/d2ff7867880029800c1524444533843510cd78a6.tar.gz
  folder: data/semcor3.0
  sha256: d975068ce6617fee7f7561b1ca29d518c420d382f761a09ddd8e18a3c03ef7f6
