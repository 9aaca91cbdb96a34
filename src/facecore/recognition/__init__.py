"""The recognizer: a chain of steps, a gallery, and a threshold that refuses strangers."""
