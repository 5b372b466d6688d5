"""The continuous relevance model, its kernel alignment (SKL-CRM), and its forms on regions and blobs."""
