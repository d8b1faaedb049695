"""`python -m slipway`."""

from .cli import main

raise SystemExit(main())
