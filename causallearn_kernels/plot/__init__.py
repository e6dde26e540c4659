"""Pictures of graphs: where things go, and drawing them."""
