"""The forms that a conditional database can take. Each can count a child's items and build the child."""
