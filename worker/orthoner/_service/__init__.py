"""Workers as processes: wired up from settings, supervised and monitored."""
