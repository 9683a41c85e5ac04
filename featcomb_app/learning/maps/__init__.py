"""What makes maps of evidence: a perceptron for known flaws, Gaussians for what good parts look like,
painted flaws to practise on, and the choice among them.
"""
