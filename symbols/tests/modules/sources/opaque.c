struct opaque { long id; int state; } the_opaque;
