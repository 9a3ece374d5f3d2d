"""What is said about a model: metrics, intervals, charts and cards."""
