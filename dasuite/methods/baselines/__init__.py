"""No adaptation."""

METHODS = {"nn": "NearestNeighbour", "svm": "SVM", "logistic": "Logistic", "pca": "PCA"}
