"""What the validation found, as the tables, figures and passages that the manual shows."""
