"""What a cohort is: its features, its diagnoses, the roles of its other columns, and its subject sheet."""
