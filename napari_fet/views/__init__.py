"""What is shown of each step, as panels and figures, with no Qt."""
