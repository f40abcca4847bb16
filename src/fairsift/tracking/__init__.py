"""MLflow. It is imported only when first needed, and its settings are left as the user has them."""
