"""`onset gate`: whether a candidate server is as good as the one it would replace."""
