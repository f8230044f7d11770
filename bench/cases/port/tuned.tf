# The new group is made before the old one goes.

locals {
  serving = aws_lb.web
}

resource "aws_lb" "web" {
  name     = "web"
  internal = true
  subnets  = local.subnets
}

resource "aws_lb_target_group" "app" {
  name_prefix          = "app"
  vpc_id               = var.SIM_VPC
  port                 = var.step == 0 ? 8080 : 9090
  protocol             = "HTTP"
  target_type          = "ip"
  deregistration_delay = 5
  lifecycle { create_before_destroy = true }
}

resource "aws_lb_target_group_attachment" "app" {
  target_group_arn = aws_lb_target_group.app.arn
  target_id        = "10.0.1.7"
  lifecycle { create_before_destroy = true }
}

resource "aws_lb_listener" "http" {
  load_balancer_arn = aws_lb.web.arn
  port              = 80
  default_action {
    type             = "forward"
    target_group_arn = aws_lb_target_group.app.arn
  }
}
