"""What seats and the chair are asked to return. A field's description is part of the prompt."""
