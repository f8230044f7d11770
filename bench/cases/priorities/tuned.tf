# One rule moves to a free priority. That gives the same order, with other numbers.

locals {
  serving = aws_lb.web
}

resource "aws_lb" "web" {
  name     = "web"
  internal = true
  subnets  = local.subnets
}

resource "aws_lb_target_group" "g1" {
  name                 = "g1"
  vpc_id               = var.SIM_VPC
  port                 = 8080
  protocol             = "HTTP"
  target_type          = "ip"
  deregistration_delay = 5
}

resource "aws_lb_target_group_attachment" "g1" {
  target_group_arn = aws_lb_target_group.g1.arn
  target_id        = "10.0.1.7"
}

resource "aws_lb_target_group" "g2" {
  name                 = "g2"
  vpc_id               = var.SIM_VPC
  port                 = 8080
  protocol             = "HTTP"
  target_type          = "ip"
  deregistration_delay = 5
}

resource "aws_lb_target_group_attachment" "g2" {
  target_group_arn = aws_lb_target_group.g2.arn
  target_id        = "10.0.1.8"
}

resource "aws_lb_listener" "http" {
  load_balancer_arn = aws_lb.web.arn
  port              = 80
  default_action {
    type             = "forward"
    target_group_arn = aws_lb_target_group.g1.arn
  }
}

resource "aws_lb_listener_rule" "api" {
  listener_arn = aws_lb_listener.http.arn
  priority     = var.step == 0 ? 10 : 30
  condition {
    path_pattern { values = ["/api/*"] }
  }
  action {
    type             = "forward"
    target_group_arn = aws_lb_target_group.g1.arn
  }
}

resource "aws_lb_listener_rule" "beta" {
  listener_arn = aws_lb_listener.http.arn
  priority     = 20
  condition {
    path_pattern { values = ["/api/beta/*"] }
  }
  action {
    type             = "forward"
    target_group_arn = aws_lb_target_group.g2.arn
  }
}
