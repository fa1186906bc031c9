"""The ideal-point model of taste: a person likes what lies near their favourite. Arrays only."""
