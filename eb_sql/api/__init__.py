"""The signature of each table macro. `Function` supplies the bodies."""
