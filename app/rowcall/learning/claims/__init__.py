"""What an audit proves: that few labels are wrong, or that few rows of one class are missed."""
