"""Reading images, masks, dumps and folders."""
