"""What the cell functions do: arguments -> a fit -> cell values."""
