"""What every other layer shares: conventions, validation, threads and the model file."""
