"""What fine-tuning gains and costs."""
