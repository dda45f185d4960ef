"""A published transformer: a yardstick and a teacher."""
