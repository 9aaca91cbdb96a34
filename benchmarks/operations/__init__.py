"""Each operation, as facecore and each peer perform it. Peers are imported only when run."""
