"""Language codes and detection."""
