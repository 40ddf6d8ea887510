"""Small models that carry a certificate: trees and scorecards, and all that they share."""
