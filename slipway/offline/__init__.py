"""The real Pulumi engine on stand-in providers, in a throwaway backend. No program imports this."""
