"""Find inputs, plan outputs, run jobs and record them."""
