"""What the jobs share on the way from losses to a certificate."""
