"""The subcommands of ``unrolled`` that use a saved model."""
