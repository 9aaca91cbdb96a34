"""The support vector machine: kernel values, SMO and one-vs-one decisions."""
