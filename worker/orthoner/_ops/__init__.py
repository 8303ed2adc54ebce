"""What an operator runs: replay, audit, doctor, bench, top, the demo and local servers."""
