"""Network layers. They need torch and nothing else."""
