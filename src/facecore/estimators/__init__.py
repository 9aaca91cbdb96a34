"""The estimators: PCA, FLD, nearest-template search, the SVM and scaling."""
