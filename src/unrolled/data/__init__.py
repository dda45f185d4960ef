"""From files on disk to batches: fetching, reading, tokenizing and splitting."""
