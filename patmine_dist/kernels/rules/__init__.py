"""The loops behind association rules and recommendations."""
