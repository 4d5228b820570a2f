"""The verbs that join the parts, as the command line and Python call them."""
