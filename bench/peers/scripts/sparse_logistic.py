"""Prints the accuracy of scikit-learn's logistic regression: sparse_logistic.py TRAIN.svm TEST.svm"""

import sys

from sklearn.datasets import load_svmlight_files
from sklearn.linear_model import LogisticRegression

x, y, test_x, test_y = load_svmlight_files(sys.argv[1:])
print(LogisticRegression(max_iter=1000).fit(x, y).score(test_x, test_y))
