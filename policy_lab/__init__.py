"""Make, measure and ship a policy. Each command is a function in the module of its name."""
