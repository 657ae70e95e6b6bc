"""No adaptation."""

METHODS = {
    "nn": "NearestNeighbour",
    "svm": "SVM",
    "logistic": "Logistic",
    "forest": "Forest",
    "pca": "PCA",
}
