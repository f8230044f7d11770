# Everything is made before its old self goes, and the group is replaced with the balancer.

locals {
  serving = aws_lb.web
}

resource "aws_lb" "web" {
  name_prefix = "web"
  internal    = var.step == 0
  subnets     = local.subnets
  lifecycle { create_before_destroy = true }
}

resource "aws_lb_target_group" "app" {
  name_prefix          = "app"
  vpc_id               = var.SIM_VPC
  port                 = 8080
  protocol             = "HTTP"
  target_type          = "ip"
  deregistration_delay = 5
  lifecycle {
    create_before_destroy = true
    replace_triggered_by  = [aws_lb.web.id]
  }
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
  lifecycle { create_before_destroy = true }
}
