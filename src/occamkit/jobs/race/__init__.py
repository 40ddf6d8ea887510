"""The job ``race``: stop paying for candidates as soon as they are shown not to be the best."""
