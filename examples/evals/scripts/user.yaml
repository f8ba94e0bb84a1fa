otherwise: I mean Harbour Studio.
