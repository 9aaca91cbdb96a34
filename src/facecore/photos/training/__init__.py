"""The command that rebuilds the photo recipe's weights. Nothing else imports it."""
