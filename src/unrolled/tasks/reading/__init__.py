"""From files to a task's examples: which kind they suit, what they hold, and the prepare stage."""
