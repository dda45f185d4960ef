"""From raw text to answers without torch. Training, exports and their wheels all use this."""
