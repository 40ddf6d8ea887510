"""``watch``: an alarm on a growing log, for when a requirement stops holding."""
