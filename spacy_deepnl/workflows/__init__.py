"""One public function a command, and the parts that they share."""
