"""No adaptation."""

METHODS = {"nn": "NearestNeighbour", "svm": "SVM", "pca": "PCA"}
