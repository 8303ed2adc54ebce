"""`--rules`: dates, times, money and percentages."""
